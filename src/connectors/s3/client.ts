import http from "node:http";
import https from "node:https";
import { S3Client } from "@aws-sdk/client-s3";
import { IDLE_TIMEOUT_MS } from "../files/http.ts";

/**
 * Creates a client for `s3://KEY:SECRET@bucket/prefix?region=…&endpoint=…`. The SDK looks up any option that is left
 * unset in the environment, `~/.aws` or the instance metadata service, so every such option is set here.
 */
export function createS3Client({ username, password, searchParams }: URL): S3Client {
  const region = searchParams.get("region") ?? "us-east-1";
  const client = new S3Client({
    region,
    endpoint: searchParams.get("endpoint") ?? `https://s3.${region}.amazonaws.com`,
    forcePathStyle: true,
    credentials: { accessKeyId: decodeURIComponent(username), secretAccessKey: decodeURIComponent(password) },
    // Without an access key, requests are anonymous.
    ...(username === "" && { signer: { sign: async (request) => request } }),
    // Many compatible servers reject the checksums that the SDK sends by default.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    expectContinueHeader: false,
    requestHandler: {
      httpAgent: http.globalAgent,
      httpsAgent: https.globalAgent,
      connectionTimeout: IDLE_TIMEOUT_MS,
      socketTimeout: IDLE_TIMEOUT_MS,
    },
    maxAttempts: 3,
    retryMode: "standard",
    defaultsMode: "standard",
    authSchemePreference: [],
    sigv4aSigningRegionSet: [region],
    disableClockSkewCorrection: false,
    disableS3ExpressSessionAuth: true,
    useArnRegion: false,
    useDualstackEndpoint: false,
    useFipsEndpoint: false,
    userAgentAppId: "assay",
    defaultUserAgentProvider: async () => [],
  });
  // This middleware copies a Lambda trace ID from the environment.
  client.middlewareStack.remove("recursionDetectionMiddleware");
  return client;
}
