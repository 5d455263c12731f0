// Arranges findings by the rows and columns of the source file.
import type { Cells, Finding } from "../model/finding.ts";
import { type Outline, type Severity, severities } from "../model/outline.ts";

export type GridFinding = Pick<
  Finding,
  "rule" | "severity" | "message" | "members" | "count" | "position" | "suggestion"
>;

interface Cell {
  text: string | null;
  /** The highest severity of the findings whose rule checks this cell. */
  severity?: Severity;
  position?: number | undefined;
}

export interface GridRow {
  line: number;
  pointer: string | undefined;
  cells: Map<string, Cell>;
  findings: GridFinding[];
}

export interface Grid {
  columns: string[];
  rows: GridRow[];
  /** True if more than `maxRows` rows have findings. */
  hasMore: boolean;
  /** Findings that refer to no row. */
  fileFindings: GridFinding[];
}

const getHigherSeverity = (a: Severity | undefined, b: Severity) =>
  a && severities.indexOf(a) < severities.indexOf(b) ? a : b;

function addFindingToRow(
  row: GridRow,
  finding: GridFinding,
  cells: Cells,
  ruleColumns: string[],
  isFirst: boolean,
): void {
  row.findings.push(finding);
  for (const [name, text] of Object.entries(cells)) {
    const cell = row.cells.getOrInsert(name, { text });
    if (!ruleColumns.includes(name)) continue;
    cell.severity = getHigherSeverity(cell.severity, finding.severity);
    // `position` refers to the finding's first row, and includes the padding that other rules trim.
    if (finding.position && isFirst && name === ruleColumns[0])
      Object.assign(cell, { text, position: finding.position });
  }
}

/** Cell values come from the findings, so sensitive values are already masked. */
export function buildGrid(findings: GridFinding[], outline: Outline, maxRows: number): Grid {
  const columnsByRule = new Map(outline.rules.map(({ id, columns }) => [id, columns]));
  const rowsByLocation = new Map<string, GridRow>();
  for (const finding of findings) {
    for (const [index, { row, line, pointer, key, values }] of finding.members.entries()) {
      const name = `${row} ${pointer}`;
      if (!rowsByLocation.has(name)) rowsByLocation.set(name, { line, pointer, cells: new Map(), findings: [] });
      addFindingToRow(
        rowsByLocation.get(name) as GridRow,
        finding,
        { ...key, ...values },
        columnsByRule.get(finding.rule) ?? [],
        index === 0,
      );
    }
  }
  const rows = [...rowsByLocation.values()].sort((a, b) => a.line - b.line).slice(0, maxRows);
  const presentColumns = new Set(rows.flatMap(({ cells }) => [...cells.keys()]));
  const declaredColumns = [...outline.key, ...outline.columns.map(({ name }) => name)].filter((name) =>
    presentColumns.has(name),
  );
  return {
    columns: [...new Set([...declaredColumns, ...presentColumns])],
    rows,
    hasMore: rowsByLocation.size > maxRows,
    fileFindings: findings.filter(({ members }) => members.length === 0),
  };
}
