import { formatNumber } from "../../lib/format.ts";
import type { FallbackCause } from "../../model/digest.ts";
import { pages } from "../../services/links.ts";
import type { RoutedCell } from "../../services/notify/unrouted.ts";
import { sumCellCounts } from "../../services/outbox/unrouted.ts";
import { formatAnomalyCount } from "../format.ts";

const MAX_LISTED_GROUPS = 5;

const causeDescriptions: Record<FallbackCause, string> = {
  no_owner: "no owner is named",
  unregistered: "is not a registered owner",
  no_address: "has no address on a channel that is set up",
  undeliverable: "has addresses that refuse deliveries",
};

/** Lists the largest groups of open anomalies that reach nobody, by ruleset and intended recipient. */
export function UnroutedNotice({ cells }: { cells: RoutedCell[] }) {
  if (cells.length === 0) return null;
  const groups = [...Map.groupBy(cells, ({ ruleset, primary }) => `${ruleset} ${primary}`).values()]
    .map((group) => ({ ...(group[0] as RoutedCell), count: sumCellCounts(group) }))
    .sort((a, b) => b.count - a.count);
  return (
    <div class="notice bad">
      <strong>{`Unrouted: nobody can be notified of ${formatAnomalyCount(sumCellCounts(cells))}.`}</strong> Give their
      owners a working Slack channel or mail address, or set <code>ASSAY_DEFAULT_OWNER</code>.
      <ul>
        {groups.slice(0, MAX_LISTED_GROUPS).map(({ ruleset, primary, owner, cause, count }) => (
          <li>
            <a href={pages.anomalies({ ruleset, status: "open", ...(primary === owner && { owner, below: "false" }) })}>
              {`${formatNumber(count)} in ${ruleset}`}
            </a>
            : {primary} {cause && causeDescriptions[cause]}
          </li>
        ))}
      </ul>
    </div>
  );
}
