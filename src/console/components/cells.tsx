// Renders text from datasets with invisible characters exposed and text direction isolated.
import { formatCodePoint } from "../../lib/code-point.ts";
import type { Cells } from "../../model/finding.ts";

const MAX_DISPLAYED_LENGTH = 500;
/** Matches control and format characters, such as a zero-width space or bidi override, which often cause anomalies. */
const INVISIBLE_CHARACTER = /((?![\n\t])[\p{Cc}\p{Cf}\u00a0])/u;

const exposeInvisibleCharacters = (text: string) =>
  text
    .split(INVISIBLE_CHARACTER)
    .map((segment, index) => (index % 2 ? <span class="unseen">{formatCodePoint(segment)}</span> : segment));

export function Text({ text, limit = MAX_DISPLAYED_LENGTH }: { text: string; limit?: number }) {
  return <bdi>{exposeInvisibleCharacters(text.length > limit ? `${text.slice(0, limit)}…` : text)}</bdi>;
}

/** `position` is the 1-based index of the character at which a template stopped matching. */
export function Value({ text, position }: { text: string | null | undefined; position?: number | undefined }) {
  if (!text) return <span class="blank">empty</span>;
  if (!position || text.length > MAX_DISPLAYED_LENGTH) {
    return (
      <span class="value">
        <Text text={text} />
      </span>
    );
  }
  const characters = [...text];
  const renderSlice = (from: number, to?: number) => exposeInvisibleCharacters(characters.slice(from, to).join(""));
  return (
    <bdi class="value">
      {renderSlice(0, position - 1)}
      <mark>{position > characters.length ? " " : renderSlice(position - 1, position)}</mark>
      {renderSlice(position)}
    </bdi>
  );
}

export function CellList({ cells }: { cells: Cells }) {
  const pairs = Object.entries(cells).map(([name, text]) => (
    <span class="pair">
      <bdi class="faint">{name}</bdi> {text ? <Text text={text} limit={80} /> : <Value text={text} />}
    </span>
  ));
  return <>{pairs}</>;
}
