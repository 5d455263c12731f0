import type { FileConnector, TransferOptions } from "../connector.ts";
import type { S3Bucket } from "./bucket.ts";

export async function openBucket(url: string, options: TransferOptions): Promise<S3Bucket> {
  return new (await import("./bucket.ts")).S3Bucket(url, options);
}

export const s3Connector: FileConnector = {
  kind: "file",
  schemes: ["s3"],
  openSource: openBucket,
  openDestination: openBucket,
};
