import { outstandingStatuses } from "../../model/anomaly.ts";
import { describeIncident, type Incident } from "../../model/incident.ts";
import { pages } from "../../services/links.ts";
import { formatAnomalyCount } from "../format.ts";

export const MAX_LISTED_INCIDENTS = 10;

/** Shows each incident as one item, which links to the list where its anomalies can be triaged together. */
export function IncidentNotices({ incidents }: { incidents: Incident[] }) {
  return (
    <>
      {incidents.map((incident) => {
        const { id, description, ruleset, status, statusCounts, startedAt } = incident;
        const outstandingCount = outstandingStatuses.reduce((sum, name) => sum + statusCounts[name], 0);
        const start = `${startedAt.toISOString().slice(0, 16).replace("T", " ")} UTC`;
        return (
          <div class={status === "open" ? "notice bad" : "notice"}>
            <strong>{`Incident in ${ruleset}: ${description}`}</strong>
            <ul>
              {describeIncident(incident, start).map((sentence) => (
                <li>{sentence}</li>
              ))}
              <li>
                <a href={pages.anomalies({ incident: id })}>{`${formatAnomalyCount(outstandingCount)} outstanding`}</a>
              </li>
            </ul>
          </div>
        );
      })}
    </>
  );
}
