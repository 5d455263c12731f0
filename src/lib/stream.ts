export type Stream<Item> = AsyncIterable<Item> | Iterable<Item>;
