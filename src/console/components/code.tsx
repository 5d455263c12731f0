// Renders a document's source text, and the diff between two versions.
import { formatNumber } from "../../lib/format.ts";
import { Text } from "./cells.tsx";

const MAX_LINES = 500;

interface Line {
  numbers: (number | undefined)[];
  sign?: string;
  text: string;
}

interface Hunk {
  oldStart: number;
  newStart: number;
  lines: string[];
}

const classBySign: Record<string, string> = { "+": "is-added", "-": "is-removed", "…": "gap" };

function Lines({ lines }: { lines: Line[] }) {
  return (
    <>
      <table class="code">
        {lines.slice(0, MAX_LINES).map(({ numbers, sign, text }) => (
          <tr class={sign && classBySign[sign]}>
            {numbers.map((line) => (
              <td>{line}</td>
            ))}
            {sign && <td>{sign}</td>}
            <td>
              <Text text={text.replace(/\r$/, "")} limit={2000} />
            </td>
          </tr>
        ))}
      </table>
      {lines.length > MAX_LINES && (
        <p class="faint">These are the first {formatNumber(MAX_LINES)} lines. The API has all.</p>
      )}
    </>
  );
}

export function Source({ text }: { text: string }) {
  const lines = text.trimEnd().split("\n", MAX_LINES + 1);
  return <Lines lines={lines.map((line, index) => ({ numbers: [index + 1], text: line }))} />;
}

function parseHunkLines({ oldStart, newStart, lines }: Hunk): Line[] {
  let [oldLineNumber, newLineNumber] = [oldStart, newStart];
  // A line that starts with a backslash is a marker, such as "\ No newline at end of file".
  return lines
    .filter((line) => !line.startsWith("\\"))
    .slice(0, MAX_LINES + 1)
    .map((line) => {
      const sign = line.charAt(0);
      return {
        numbers: [sign === "+" ? undefined : oldLineNumber++, sign === "-" ? undefined : newLineNumber++],
        sign,
        text: line.slice(1),
      };
    });
}

export function DiffView({ hunks }: { hunks: Hunk[] }) {
  const gap: Line = { numbers: [undefined, undefined], sign: "…", text: "" };
  return <Lines lines={hunks.flatMap((hunk) => [gap, ...parseHunkLines(hunk)]).slice(1)} />;
}
