import { z } from "zod";
import { searchDictionary } from "../../services/library/dictionary.ts";
import { Badge, EmptyState, Heading, Pager, Table } from "../components/blocks.tsx";
import { Text } from "../components/cells.tsx";
import { Field, Select, toChoices } from "../components/forms.tsx";
import { capitalize } from "../format.ts";
import { renderPage } from "../layout.tsx";
import { buildDocumentPath } from "../paths.ts";
import { listAllDocuments, loadOwnerNames, type OwnerNames } from "../reference-data.ts";
import { type ConsoleApp, getQueryFields, parseQuery } from "../request.ts";
import { LibraryTabs } from "./library.tsx";

const PAGE_SIZE = 50;
const querySchema = z.object({ q: z.string(), ruleset: z.string(), cursor: z.string() }).partial();

type Entry = Awaited<ReturnType<typeof searchDictionary>>["items"][number];

function Row({ entry, owners }: { entry: Entry; owners: OwnerNames }) {
  const { ruleset, column, description, type, isKey, sensitive, owner, rules } = entry;
  return (
    <tr>
      <td class="main">
        <strong>
          <Text text={column} />
        </strong>{" "}
        {isKey && <Badge variant="key" />} {sensitive && <Badge variant="warning" label="Sensitive" />}
        {description && <small>{description}</small>}
      </td>
      <td>{capitalize(type)}</td>
      <td class="told">
        <ul class="remarks">
          {rules.map((rule) => (
            <li>
              <Text text={rule.description} />
            </li>
          ))}
        </ul>
      </td>
      <td>
        <a href={buildDocumentPath({ kind: "ruleset", id: ruleset })}>{ruleset}</a>
        {owner && <small>{owners.getName(owner)}</small>}
      </td>
    </tr>
  );
}

export function registerDictionaryPages(app: ConsoleApp): void {
  app.get("/library/dictionary", async (c) => {
    const filter = parseQuery(c, querySchema);
    const [{ items, nextCursor }, rulesets, owners] = await Promise.all([
      searchDictionary(c.var.context, c.var.principal, { ...filter, limit: PAGE_SIZE }),
      listAllDocuments(c, "ruleset"),
      loadOwnerNames(c),
    ]);
    const choices = toChoices(rulesets.map(({ id }) => id));
    const content = (
      <>
        <Heading title="Library" lead="Every column that an active ruleset knows, with what must hold in it." />
        <LibraryTabs current="dictionary" />
        <section class="card">
          <div class="filters">
            <form method="get">
              <Field label="Search">
                <input type="search" name="q" value={filter.q} placeholder="Any word" />
              </Field>
              <Select label="Ruleset" name="ruleset" blank="Any ruleset" selected={filter.ruleset} choices={choices} />
              <button type="submit">Filter</button>
            </form>
          </div>
          {items.length > 0 ? (
            <Table name="Dictionary" kind="stacks dictionary" headers={["Column", "Type", "Rules", "Ruleset"]}>
              {items.map((entry) => (
                <Row entry={entry} owners={owners} />
              ))}
            </Table>
          ) : (
            <EmptyState title={filter.q || filter.ruleset ? "No columns match" : "No columns yet"} />
          )}
          <Pager path="/library/dictionary" fields={getQueryFields(c)} nextCursor={nextCursor} />
        </section>
      </>
    );
    return renderPage(c, "Dictionary", content);
  });
}
