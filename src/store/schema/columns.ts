import { customType, timestamp } from "drizzle-orm/pg-core";

export const bytes = customType<{ data: Uint8Array }>({ dataType: () => "bytea" });

/** It has no default, because times come from the service's clock. Its precision is that of a Date. */
export const instant = () => timestamp({ withTimezone: true, precision: 3 });
