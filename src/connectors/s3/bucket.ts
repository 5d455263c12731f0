import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import {
  AbortMultipartUploadCommand,
  DeleteObjectCommand,
  GetObjectCommand,
  HeadObjectCommand,
  ListObjectsV2Command,
  type S3Client,
  type S3ServiceException,
} from "@aws-sdk/client-s3";
import { Upload } from "@aws-sdk/lib-storage";
import { createWorkPath } from "../../formats/content.ts";
import { AssayError } from "../../lib/errors.ts";
import type { Content, ReadContext } from "../../model/table.ts";
import type {
  DirectoryEntry,
  ExistingFile,
  FileDestination,
  FileSource,
  SaveOptions,
  TransferOptions,
} from "../connector.ts";
import { createStatusError, downloadBody, isUnframed, toNetworkError } from "../files/http.ts";
import { createS3Client } from "./client.ts";

/** S3 accepts up to 10,000 parts, each but the last of at least 5 MiB. */
const MIN_PART_BYTES = 16 * 2 ** 20;
const MAX_PARTS = 10_000;
const SHA256_METADATA_KEY = "assay-sha256";

type SdkError = Partial<S3ServiceException> & { Code?: string };

function createListingError(cause: string): AssayError {
  return new AssayError("source_refused", `The S3 server's list of objects is incomplete: ${cause}.`);
}

/** The objects under the prefix of an `s3://` URL. Keys are relative to that prefix. */
export class S3Bucket implements FileSource, FileDestination {
  readonly #client: S3Client;
  readonly #name: string;
  readonly #prefix: string;
  readonly #options: TransferOptions;
  readonly #sendOptions: { abortSignal?: AbortSignal };

  constructor(connectionUrl: string, options: TransferOptions = {}) {
    const url = new URL(connectionUrl);
    this.#client = createS3Client(url);
    this.#name = url.hostname;
    this.#prefix = decodeURIComponent(url.pathname).replace(/\/?$/, "/").slice(1);
    this.#options = options;
    this.#sendOptions = options.signal ? { abortSignal: options.signal } : {};
  }

  /** The SDK's paginator is not used, because it ends without an error when a token is missing or repeated. */
  async listDirectory(directory: string): Promise<DirectoryEntry[]> {
    const prefix = this.#prefix + directory;
    const entries: DirectoryEntry[] = [];
    const seenTokens = new Set<string>();
    let token: string | undefined;
    do {
      const input = { Bucket: this.#name, Prefix: prefix, Delimiter: "/", ContinuationToken: token };
      const page = await this.#client
        .send(new ListObjectsV2Command(input), this.#sendOptions)
        .catch((error) => this.#throwSourceError(error, "the list of objects"));
      for (const { Key = "", Size, LastModified, ETag } of page.Contents ?? [])
        entries.push({ name: Key.slice(prefix.length), sizeBytes: Size, modifiedAt: LastModified, etag: ETag });
      for (const { Prefix = "" } of page.CommonPrefixes ?? []) entries.push({ name: Prefix.slice(prefix.length) });
      token = page.NextContinuationToken;
      if ((page.IsTruncated ?? page.Name) === undefined)
        throw createListingError("its response is not a ListBucketResult");
      if (page.IsTruncated && !token) throw createListingError("it set IsTruncated and sent no NextContinuationToken");
      if (token && seenTokens.has(token)) throw createListingError("it repeated a NextContinuationToken");
      if (token) seenTokens.add(token);
    } while (token);
    // An empty name is the marker object that consoles create for a directory.
    return entries.filter(({ name }) => name !== "");
  }

  async fetchFile(key: string, context: ReadContext): Promise<Content | undefined> {
    // A server or proxy that normalises paths would resolve `..` outside the connection's prefix.
    if (key.split("/").includes("..")) {
      throw new AssayError(
        "source_refused",
        `The key "${key}" has a ".." segment, so it is not read. Rename the object.`,
      );
    }
    return this.downloadFile(key, createWorkPath(context));
  }

  /** Returns undefined when the object does not exist. */
  async downloadFile(key: string, localPath: string): Promise<Content | undefined> {
    const object = await this.#client
      .send(new GetObjectCommand(this.#getObjectId(key)), this.#sendOptions)
      .catch((error: SdkError) => (error.name === "NoSuchKey" ? undefined : this.#throwSourceError(error, key)));
    if (!object) return undefined;
    const response = object.Body as IncomingMessage;
    await downloadBody(response, localPath, this.#options);
    return {
      kind: "file",
      path: localPath,
      contentType: object.ContentType,
      contentEncoding: object.ContentEncoding,
      isUnframed: isUnframed(response),
      // A download that may be truncated must not stand for the object in later runs.
      etag: isUnframed(response) ? undefined : object.ETag,
    };
  }

  /** An object's fingerprint is the SHA-256 that it was saved with, else its ETag. */
  async inspectFile(key: string): Promise<ExistingFile> {
    try {
      const { Metadata, ETag } = await this.#client.send(
        new HeadObjectCommand(this.#getObjectId(key)),
        this.#sendOptions,
      );
      return { state: "present", fingerprint: Metadata?.[SHA256_METADATA_KEY] ?? `ETag ${ETag}` };
    } catch (error) {
      const status = (error as SdkError).$metadata?.httpStatusCode;
      if (status !== 403 && status !== 404) this.#throwSourceError(error as SdkError, key);
      return { state: status === 404 ? "absent" : "unreadable" };
    }
  }

  async saveFile(key: string, localPath: string, { sha256, onlyIfAbsent }: SaveOptions = {}): Promise<void> {
    const { size } = await stat(localPath);
    // Aborting an `Upload` leaves its request in flight, so the signal goes to each request except the cleanup.
    const send = (command: Parameters<S3Client["send"]>[0]) =>
      this.#client.send(command, command instanceof AbortMultipartUploadCommand ? {} : this.#sendOptions);
    const body = createReadStream(localPath);
    await new Upload({
      client: { config: this.#client.config, send } as S3Client,
      partSize: Math.max(MIN_PART_BYTES, Math.ceil(size / MAX_PARTS)),
      queueSize: 1,
      params: {
        ...this.#getObjectId(key),
        Body: body,
        Metadata: sha256 ? { [SHA256_METADATA_KEY]: sha256 } : undefined,
        IfNoneMatch: onlyIfAbsent ? "*" : undefined,
      },
    })
      .done()
      .catch((error) => this.#throwSourceError(error, key))
      .finally(() => body.destroy());
  }

  /** Succeeds when the object does not exist. */
  async deleteFile(key: string): Promise<void> {
    await this.#client
      .send(new DeleteObjectCommand(this.#getObjectId(key)), this.#sendOptions)
      .catch((error) => this.#throwSourceError(error, key));
  }

  #getObjectId(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.#name, Key: this.#prefix + key };
  }

  /** Only the status and the error code are passed on, because a message can contain the host or the access key. */
  #throwSourceError(error: SdkError, subject: string): never {
    const status = error.$metadata?.httpStatusCode ?? 0;
    if (status < 300) throw toNetworkError(error, this.#options);
    throw createStatusError(status, subject, String(error.Code ?? "").match(/^\w+$/)?.[0]);
  }
}
