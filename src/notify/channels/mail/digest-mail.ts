// Renders a digest as mail, in plain text and HTML. The `html` tag escapes every interpolated value.

import { html } from "hono/html";
import { formatCount, formatNumber } from "../../../lib/format.ts";
import { getResolutionLabel } from "../../../model/resolution-labels.ts";
import {
  describeCard,
  describeGroup,
  describeGroupIncident,
  describeRecipientRole,
  describeSummaryRow,
  formatDay,
  formatDigestHeadline,
  formatReasonCounts,
  listCardCells,
  listCardRows,
  SUMMARY_TITLE,
  toWebUrl,
  truncateText,
} from "../../messages.ts";
import { type Card, type DigestView, type GroupView, sumCounts, sumReasonCounts } from "../../policy/digest.ts";

export interface MailContent {
  subject: string;
  text: string;
  html: string;
}

/** Mail clients clip messages that are larger than about 100 kB. */
const MAX_GROUPS = 20;
const MAX_ROWS_PER_ENTRY = 5;
const INCIDENT_LINK_LABEL = "Act on the whole incident";

const MUTED_STYLE = "color:#59636e;font-size:13px";

function buildEntry(card: Card, group: GroupView, now: Date) {
  const isResolved = card.status === "resolved";
  const links: [string, string | undefined][] = [
    ["Open the record", toWebUrl(card.link)],
    ["See the chart", card.isAlert ? card.page : undefined],
    ["Acknowledge or snooze", isResolved ? undefined : card.page],
  ];
  return {
    rows: listCardRows(card)
      .slice(0, MAX_ROWS_PER_ENTRY)
      .map((row) => listCardCells(row).map(([name, text]) => ({ name, text: text ?? "(empty)" }))),
    message: isResolved ? `✓ ${getResolutionLabel(card.triageEvent?.reason)}` : truncateText(card.message, 500),
    summary: isResolved
      ? card.isAlert
        ? truncateText(card.message, 500)
        : "these were its values"
      : describeCard(card, now, group.owners.length > 1),
    links: links.flatMap(([label, url]) => (url ? { label, url } : [])),
  };
}

function buildContent(digest: DigestView, isAttached: boolean) {
  const omittedGroups = digest.groups.slice(MAX_GROUPS);
  const day = formatDay(digest.createdAt, digest.timezone);
  const hasGroups = digest.groups.length > 0;
  const attachmentNote = isAttached
    ? "The full list is attached."
    : "The full list is too large to attach. Export it from Assay.";
  return {
    greeting: `Hello ${truncateText(digest.owner.name, 200)},`,
    lead: hasGroups
      ? `Here are your anomalies as of ${day}: ${formatReasonCounts(sumCounts(digest.groups))}.`
      : `Here is your summary as of ${day}.`,
    summaryLines: (digest.summary ?? []).map((row) => `${truncateText(row.name, 200)}: ${describeSummaryRow(row)}`),
    sections: digest.groups.slice(0, MAX_GROUPS).map((group) => {
      const omittedCount = sumReasonCounts(group.counts) - group.cards.length;
      return {
        title: truncateText(group.heading, 300),
        summary: [describeGroup(group), describeRecipientRole(group) ?? []].flat().join(" · "),
        incidentLines: describeGroupIncident(group, digest.timezone),
        incidentPage: group.incident?.page,
        entries: group.cards.map((card) => buildEntry(card, group, digest.createdAt)),
        more: omittedCount > 0 && !group.incident ? `And ${formatNumber(omittedCount)} more.` : "",
      };
    }),
    closing: [
      ...(omittedGroups.length > 0
        ? [`Under ${formatCount(omittedGroups.length, "more rule")}: ${formatReasonCounts(sumCounts(omittedGroups))}.`]
        : []),
      ...(hasGroups ? [attachmentNote] : []),
    ].join(" "),
    page: digest.page,
  };
}

type Content = ReturnType<typeof buildContent>;

function renderText({ greeting, lead, sections, summaryLines, closing, page }: Content): string {
  const paragraphs = sections.flatMap(({ title, summary, incidentLines, incidentPage, entries, more }) => [
    [title, summary, ...incidentLines, ...(incidentPage ? [`${INCIDENT_LINK_LABEL}: ${incidentPage}`] : [])].join("\n"),
    ...entries.map(({ rows, message, summary, links }) => {
      const rowLines = rows.map((cells) => cells.map(({ name, text }) => `${name}: ${text}`).join(", "));
      const lines = [...rowLines, message, summary, ...links.map(({ label, url }) => `${label}: ${url}`)];
      return `  - ${lines.filter(Boolean).join("\n    ")}`;
    }),
    more,
  ]);
  const summary = summaryLines.length > 0 && [SUMMARY_TITLE, ...summaryLines].join("\n  - ");
  return `${[greeting, lead, ...paragraphs, summary, closing, page && `Open in Assay: ${page}`].filter(Boolean).join("\n\n")}\n`;
}

const renderCellHtml = ({ name, text }: Record<"name" | "text", string>) =>
  html`${name} <b style="white-space:pre-wrap">${text}</b> &ensp; `;

const renderEntryHtml = ({ rows, message, summary, links }: ReturnType<typeof buildEntry>) =>
  html`<p style="margin:10px 0;padding-left:12px;border-left:3px solid #d1d9e0">
${rows.map((cells) => html`${cells.map(renderCellHtml)}<br>`)}${message}<br>
<span style="${MUTED_STYLE}">${summary}${links.map(({ label, url }) => html` · <a style="white-space:nowrap" href="${url}">${label}</a>`)}</span></p>`;

const renderSectionHtml = ({
  title,
  summary,
  incidentLines,
  incidentPage,
  entries,
  more,
}: Content["sections"][number]) =>
  html`<h2 style="font-size:16px;margin:24px 0 2px">${title}</h2><div style="${MUTED_STYLE}">${summary}</div>
${incidentLines.map((line) => html`<p style="margin:6px 0">${line}</p>`)}${incidentPage && html`<a href="${incidentPage}">${INCIDENT_LINK_LABEL}</a>`}
${entries.map(renderEntryHtml)}<div style="${MUTED_STYLE}">${more}</div>`;

const renderSummaryHtml = (lines: string[]) =>
  html`<h2 style="font-size:16px;margin:24px 0 2px">${SUMMARY_TITLE}</h2><ul>${lines.map((line) => html`<li>${line}</li>`)}</ul>`;

const renderHtml = ({ greeting, lead, sections, summaryLines, closing, page }: Content) =>
  html`<!doctype html><html lang="en"><body style="font:15px/1.45 system-ui,sans-serif;color:#1f2328;max-width:680px">
<p>${greeting}</p><p>${lead}</p>${sections.map(renderSectionHtml)}${summaryLines.length > 0 ? renderSummaryHtml(summaryLines) : ""}
<p style="margin-top:24px">${closing} ${page && html`<a href="${page}">Open in Assay</a>`}</p></body></html>`;

export function renderMailDigest(digest: DigestView, isAttached: boolean): MailContent {
  const content = buildContent(digest, isAttached);
  return { subject: formatDigestHeadline(digest), text: renderText(content), html: String(renderHtml(content)) };
}
