// What the binder of an expression needs from its surroundings, and what it gives to the binders of its parts.
import type { Expression } from "./expression.ts";
import type { Binder } from "./functions/definition.ts";
import type { SyntaxNode } from "./parse.ts";
import type { TypeHints } from "./typing.ts";

/** Resolves the names in an expression. */
export interface Scope extends TypeHints {
  column(names: string[]): Expression;
  param(name: string, asList: boolean): Expression;
  /** Binds a `SubLink`. `operands` are the values on its left, if it is IN, ANY or ALL. */
  subquery?(link: SyntaxNode, operands: Expression[], binder: Binder): Expression;
  /** The windows that the query's WINDOW clause names. */
  windows?: SyntaxNode[] | undefined;
}

export interface NodeBinder extends Binder {
  scope: Scope;
  /** It is binding a function's definition, in which an empty text is a value like any other. */
  isTemplate: boolean;
  bind(node: SyntaxNode): Expression;
}
