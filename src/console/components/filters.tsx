import { formatNumber } from "../../lib/format.ts";
import { outstandingStatuses, type Status, statuses } from "../../model/anomaly.ts";
import { severities } from "../../model/outline.ts";
import type { Count } from "../../services/anomalies/counts.ts";
import { pages } from "../../services/links.ts";
import { capitalize, sumCountFields } from "../format.ts";
import type { OwnerNames } from "../reference-data.ts";
import type { AnomalySelection } from "../selection.ts";
import { Tabs } from "./blocks.tsx";
import { type Choice, Field, HiddenInputs, Select, toChoices } from "./forms.tsx";

const views: { label: string; status: readonly Status[] }[] = [
  { label: "Outstanding", status: outstandingStatuses },
  ...statuses.map((status) => ({ label: capitalize(status), status: [status] })),
  { label: "All", status: statuses },
];

export const sumStatusCounts = (counts: Count<"status">[], includedStatuses: readonly Status[]) =>
  sumCountFields(counts.filter(({ status }) => includedStatuses.includes(status)));

export function StatusTabs({
  selection,
  counts,
}: {
  selection: AnomalySelection;
  counts: Count<"status">[] | undefined;
}) {
  const selected = String(selection.filter.status.toSorted());
  const tabs = views.map(({ label, status }) => ({
    label: [label, counts && <small> {formatNumber(sumStatusCounts(counts, status))}</small>],
    href: pages.anomalies({ ...selection.fields, status: String(status), cursor: undefined }),
    isCurrent: String(status.toSorted()) === selected,
  }));
  return <Tabs name="Status" tabs={tabs} />;
}

const FILTERS_WITH_CONTROL = ["key", "owner", "ruleset", "rule", "severity", "order"];

function formatChipLabel(name: string, value: string | string[]): string {
  if (name === "below") return value === "false" ? "Without the owners below" : "With the owners below";
  const label = capitalize(name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`));
  return `${label}: ${[value].flat().join(", ")}`;
}

interface FilterProps {
  selection: AnomalySelection;
  owners: OwnerNames;
  rules: Count<"ruleset" | "rule">[];
}

/** A URL can contain filters that have no form control. Each is displayed as a chip, and persists until removed. */
export function Filters({ selection, owners, rules }: FilterProps) {
  const { cursor: _cursor, status, ...fields } = selection.fields;
  const extraFilters = Object.entries(fields).filter(
    ([name, value]) => !FILTERS_WITH_CONTROL.includes(name) || Array.isArray(value),
  );
  const getSingleValue = (name: string) => (typeof fields[name] === "string" ? fields[name] : undefined);
  const renderSelect = (name: string, blank: string, choices: Choice[]) => (
    <Select label={capitalize(name)} name={name} blank={blank} choices={choices} selected={getSingleValue(name)} />
  );
  const rulesets = [...new Set(rules.map(({ ruleset }) => ruleset))].sort();
  const ruleChoices = rules
    .filter(({ ruleset }) => selection.filter.ruleset?.includes(ruleset) ?? true)
    .map(({ ruleset, rule, description }): Choice => {
      // Different rulesets can use the same rule id for different rules.
      const isShared =
        !getSingleValue("ruleset") && rules.some((other) => other.rule === rule && other.ruleset !== ruleset);
      return [rule, isShared ? rule : description];
    });
  const isFiltered = Object.keys(fields).some((name) => name !== "order");
  return (
    <details class="filters" open data-folds={isFiltered ? undefined : ""}>
      <summary>Search and filter</summary>
      <form method="get" action={pages.anomalies()}>
        <HiddenInputs fields={{ status, ...Object.fromEntries(extraFilters) }} />
        <Field label="Record">
          <input type="search" name="key" value={getSingleValue("key")} placeholder="Id or code" />
        </Field>
        {renderSelect("owner", "Any owner", owners.choices)}
        {renderSelect("ruleset", "Any ruleset", toChoices(rulesets))}
        {renderSelect("rule", "Any rule", ruleChoices)}
        {renderSelect(
          "severity",
          "Any severity",
          severities.map((severity) => [severity, capitalize(severity)]),
        )}
        <Select
          label="Order"
          name="order"
          selected={selection.order}
          choices={[
            ["newest", "Newest first"],
            ["oldest", "Oldest first"],
          ]}
        />
        <button type="submit">Filter</button>
      </form>
      {isFiltered && (
        <p class="chips">
          {extraFilters.map(([name, value]) => (
            <a
              class="chip"
              href={pages.anomalies({ ...fields, status, [name]: undefined })}
              title="Take this filter off"
            >
              {formatChipLabel(name, value)}
            </a>
          ))}
          <a href={pages.anomalies({ status })}>Clear filters</a>
        </p>
      )}
    </details>
  );
}
