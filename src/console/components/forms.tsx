import type { PropsWithChildren } from "hono/jsx";

export function Field({ label, children }: PropsWithChildren<{ label: string }>) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is among the children
    <label class="field">
      <span>{label}</span>
      {children}
    </label>
  );
}

export function HiddenInputs({ fields }: { fields: Record<string, string | string[] | undefined> }) {
  const inputs = Object.entries(fields).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => <input type="hidden" name={name} value={value} />),
  );
  return <>{inputs}</>;
}

export type Choice = [value: string, label: string];

export const toChoices = (ids: string[]) => ids.map((id): Choice => [id, id]);

interface SelectProps {
  label: string;
  name: string;
  choices: Choice[];
  selected?: string | undefined;
  /** The label of the empty option. */
  blank?: string;
}

/** Adds `selected` to the options if it is missing, so that the control always reflects the active value. */
export function Select({ label, name, choices, selected, blank, ...attributes }: SelectProps) {
  const options = new Map(blank ? [["", blank], ...choices] : choices);
  if (selected !== undefined && !options.has(selected)) options.set(selected, selected);
  return (
    <Field label={label}>
      <select name={name} {...attributes}>
        {[...options].map(([value, text]) => (
          <option value={value} selected={value === selected}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}
