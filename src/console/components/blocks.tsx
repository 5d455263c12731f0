// Generic layout components.
import type { Child, PropsWithChildren } from "hono/jsx";
import { buildConsolePath } from "../../services/links.ts";
import { capitalize } from "../format.ts";
import type { FormFields } from "../request.ts";

interface HeadingProps {
  title: Child;
  lead?: Child;
  back?: [label: string, href: string];
}

export function Heading({ title, lead, back, children }: PropsWithChildren<HeadingProps>) {
  return (
    <div class="heading">
      <div>
        {back && (
          <a class="back" href={back[1]}>
            {back[0]}
          </a>
        )}
        <h1>{title}</h1>
        {lead && <p class="faint">{lead}</p>}
      </div>
      {children}
    </div>
  );
}

export function Card({ title, aside, children }: PropsWithChildren<{ title?: string; aside?: Child }>) {
  return (
    <section class="card">
      {title && (
        <header>
          <h2>{title}</h2>
          {aside && <span class="faint">{aside}</span>}
        </header>
      )}
      {children}
    </section>
  );
}

export function EmptyState({ title, children }: PropsWithChildren<{ title: string }>) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Tile({ label, value, hint, href }: { label: string; value: string; hint?: string; href?: string }) {
  const Tag = href ? "a" : "div";
  return (
    <Tag class="tile" href={href}>
      <span>{label}</span>
      <strong>{value}</strong>
      {hint && <small>{hint}</small>}
    </Tag>
  );
}

/** Omits entries that have no value. */
export function DescriptionList({ facts }: { facts: Record<string, Child> }) {
  const rows = Object.entries(facts).filter(([, value]) => value || value === 0);
  return (
    <dl class="facts">
      {rows.map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** `variant` is a status, severity or verdict, and selects the CSS class. */
export function Badge({ variant, label = capitalize(variant) }: { variant: string; label?: string }) {
  return <span class={`badge is-${variant}`}>{label}</span>;
}

/** Renders UTC. console.js converts the text to the user's time zone. */
export function Time({ value, dateOnly }: { value: Date; dateOnly?: boolean }) {
  const iso = value.toISOString();
  return (
    <time datetime={iso} data-shows={dateOnly ? "date" : "time"}>
      {dateOnly ? iso.slice(0, 10) : `${iso.slice(0, 16).replace("T", " ")} UTC`}
    </time>
  );
}

/** A header that ends in `#` marks a numeric column. The wrapper is focusable, so the keyboard can scroll it. */
export function Table({
  name,
  headers,
  kind,
  children,
}: PropsWithChildren<{ name: string; headers: Child[]; kind?: string }>) {
  return (
    <section class="scrolls" aria-label={name} tabindex={0}>
      <table class={kind}>
        <thead>
          <tr>
            {headers.map((header) => {
              const isNumeric = typeof header === "string" && header.endsWith("#");
              return (
                <th scope="col" class={isNumeric ? "number" : undefined}>
                  {isNumeric ? header.slice(0, -1) : header}
                </th>
              );
            })}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </section>
  );
}

export function Pager({ path, fields, nextCursor }: { path: string; fields: FormFields; nextCursor: string | null }) {
  if (!fields.cursor && !nextCursor) return null;
  return (
    <nav class="pager" aria-label="Pages">
      {fields.cursor && (
        <a class="button" href={buildConsolePath(path, { ...fields, cursor: undefined })}>
          First page
        </a>
      )}
      {nextCursor && (
        <a class="button" rel="next" href={buildConsolePath(path, { ...fields, cursor: nextCursor })}>
          Next page
        </a>
      )}
    </nav>
  );
}

export function Tabs({ name, tabs }: { name: string; tabs: { label: Child; href: string; isCurrent: boolean }[] }) {
  return (
    <nav class="tabs" aria-label={name}>
      {tabs.map(({ label, href, isCurrent }) => (
        <a href={href} aria-current={isCurrent ? "page" : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}
