import { SaxesParser } from "saxes";

/** Element names come without their prefix, which differs between the programs that write a format. */
export interface XmlVisitor {
  open?(name: string, attributes: Record<string, string | undefined>): void;
  /** `text` is the character data directly before the closing tag. */
  close?(name: string, text: string): void;
}

class XmlError extends Error {}

/** Entities that a document defines are never expanded. Its errors quote nothing from the document. */
export function createXmlParser(visitor: XmlVisitor): { write(text: string): void; close(): void } {
  const parser = new SaxesParser<{ xmlns: false; position: false }>({ xmlns: false, position: false });
  const getLocalName = (name: string) => name.slice(name.indexOf(":") + 1);
  let text = "";
  const append = (chunk: string) => {
    text += chunk;
  };
  parser.on("text", append);
  parser.on("cdata", append);
  parser.on("opentag", ({ name, attributes }) => {
    text = "";
    visitor.open?.(getLocalName(name), attributes);
  });
  parser.on("closetag", ({ name }) => {
    visitor.close?.(getLocalName(name), text);
    text = "";
  });
  parser.on("error", () => {
    throw new XmlError("The XML is not well formed.");
  });
  return parser;
}
