import type { Grid, GridFinding, GridRow } from "../grid.ts";
import { Badge, Table } from "./blocks.tsx";
import { CellList, Text, Value } from "./cells.tsx";

export function FindingList({ findings }: { findings: GridFinding[] }) {
  return (
    <ul class="remarks">
      {findings.map(({ severity, message, suggestion = {} }) => (
        <li>
          <Badge variant={severity} /> <Text text={message} />
          {Object.keys(suggestion).length > 0 && (
            <small>
              Suggested: <CellList cells={suggestion} />
            </small>
          )}
        </li>
      ))}
    </ul>
  );
}

function Row({ row: { line, pointer, cells, findings }, columns }: { row: GridRow; columns: string[] }) {
  return (
    <tr>
      <th scope="row">{pointer ?? line}</th>
      {columns.map((name) => {
        const cell = cells.get(name);
        if (!cell) return <td class="unjudged" />;
        return (
          <td class={cell.severity && `wrong is-${cell.severity}`} data-column={name}>
            <Value text={cell.text} position={cell.position} />
            {cell.severity && <span class="for-readers"> ({cell.severity})</span>}
          </td>
        );
      })}
      <td class="why">
        <FindingList findings={findings} />
      </td>
    </tr>
  );
}

export function FindingGrid({ grid: { columns, rows } }: { grid: Grid }) {
  const headers = ["Line", ...columns.map((name) => <bdi>{name}</bdi>), "What was found"];
  return (
    <Table name="Rows that need a look" kind="sheet cards" headers={headers}>
      {rows.map((row) => (
        <Row row={row} columns={columns} />
      ))}
    </Table>
  );
}
