import { z } from "@hono/zod-openapi";
import { SHEET_MEDIA_TYPES } from "../../formats/sheets/sheet.ts";
import { occasions } from "../../model/digest.ts";
import { mailChannel } from "../../notify/channels/mail/channel.ts";
import { channelNames } from "../../notify/channels/registry.ts";
import { previewDigest, sendDigest } from "../../services/notify/digests.ts";
import { deliveryListSchema, previewSchema } from "../notification-schemas.ts";
import { type Api, defineJsonResponse, defineRoute, slug } from "../route.ts";

const tags = ["Notices"];
const path = "/v1/owners/{id}/digest";
const params = z.object({ id: slug });

const previewQuery = z.object({
  occasion: z.enum(occasions).default("asked").describe("The type of digest. `asked` ignores the owner's cadence."),
  medium: z
    .enum(channelNames)
    .optional()
    .describe("The channel whose notification history is used. Defaults to the owner's first channel."),
  format: z.enum(["json", "text", "html", "xlsx"]).default("json").describe("`text` and `html` return the mail body."),
});

const EMPTY_DIGEST_MESSAGE = "There is nothing to say, so no digest would be sent.\n";

export function registerDigestRoutes(api: Api): void {
  api.openapi(
    defineRoute("triage", {
      method: "post",
      path,
      operationId: "sendDigest",
      tags,
      summary: "Send an owner's digest now",
      description: "A failed delivery is returned with its error, and is retried if the error is transient.",
      request: { params },
      responses: { 200: defineJsonResponse("One delivery for each of the owner's channels.", deliveryListSchema) },
    }),
    async (c) => c.json({ deliveries: await sendDigest(c.var.context, c.var.principal, c.req.valid("param").id) }, 200),
  );

  const text = { schema: { type: "string" } } as const;
  api.openapi(
    defineRoute("read", {
      method: "get",
      path,
      operationId: "previewDigest",
      tags,
      summary: "Preview an owner's digest without sending it",
      request: { params, query: previewQuery },
      responses: {
        200: {
          description: "The digest as it would be sent now.",
          content: {
            "application/json": { schema: previewSchema },
            "text/plain": text,
            "text/html": text,
            [SHEET_MEDIA_TYPES.xlsx]: text,
          },
        },
      },
    }),
    async (c) => {
      const { format, ...request } = c.req.valid("query");
      const { preview, view, workbook } = await previewDigest(
        c.var.context,
        c.var.principal,
        c.req.valid("param").id,
        request,
      );
      if (format === "json") return c.json(preview, 200);
      const mail = view && mailChannel.renderDigest(view);
      if (format === "text") return c.text(mail?.text ?? EMPTY_DIGEST_MESSAGE, 200);
      if (format === "html") return c.html(mail?.html ?? EMPTY_DIGEST_MESSAGE, 200) as never;
      const { filename, content } = await workbook();
      const headers = {
        "content-type": SHEET_MEDIA_TYPES.xlsx,
        "content-disposition": `attachment; filename="${filename}"`,
      };
      return c.body(new Uint8Array(content), 200, headers) as never;
    },
  );
}
