// Caches the members of Slack user groups. `usergroups.users.list` allows about 20 calls a minute, so the cache is
// refreshed in the background, one call at a time, and the number of calls does not depend on the number of requests.
import type { Clock } from "../../../lib/clock.ts";
import type { Logger } from "../../../lib/log.ts";
import type { Config } from "../../../model/config.ts";
import type { DeliveryError } from "../../failure.ts";
import { callSlack } from "./client.ts";

const REFRESH_INTERVAL_MS = 300_000;

const RETRY_INTERVAL_MS = 15_000;

/** Bounds how long a removed member keeps access while Slack cannot be read. */
const MAX_AGE_MS = 3_600_000;

interface CacheDependencies {
  config: Config;
  clock: Clock;
  log: Logger;
}

export class UserGroupCache {
  readonly #dependencies: CacheDependencies;
  readonly #entries = new Map<string, { members: Set<string>; loadedAt: number }>();
  readonly #nextAttempts = new Map<string, { attemptedAt: number; delayMs: number }>();
  #pausedUntil = 0;
  #refreshing: Promise<void> | undefined;

  constructor(dependencies: CacheDependencies) {
    this.#dependencies = dependencies;
  }

  /** Returns undefined if the members are unknown. */
  getMembers(groupId: string): Set<string> | undefined {
    const entry = this.#entries.get(groupId);
    return entry && this.#getAge(entry.loadedAt) < MAX_AGE_MS ? entry.members : undefined;
  }

  /** Loads those of `groupIds` that are due. Concurrent callers share one pass, and it never rejects. */
  refresh(groupIds: string[]): Promise<void> {
    this.#refreshing ??= this.#loadDueGroups(groupIds).finally(() => {
      this.#refreshing = undefined;
    });
    return this.#refreshing;
  }

  #getTime(): number {
    return this.#dependencies.clock.now().getTime();
  }

  /** Absolute, so that a clock that is set back does not keep an entry fresh. */
  #getAge(time: number): number {
    return Math.abs(this.#getTime() - time);
  }

  async #loadDueGroups(groupIds: string[]): Promise<void> {
    const getAttempt = (groupId: string) => this.#nextAttempts.get(groupId) ?? { attemptedAt: 0, delayMs: 0 };
    const dueGroupIds = [...new Set(groupIds)]
      .filter((groupId) => this.#getAge(getAttempt(groupId).attemptedAt) >= getAttempt(groupId).delayMs)
      .sort((a, b) => getAttempt(a).attemptedAt - getAttempt(b).attemptedAt);
    for (const groupId of dueGroupIds) {
      if (this.#getTime() < this.#pausedUntil) return;
      await this.#loadGroup(groupId);
    }
  }

  async #loadGroup(usergroup: string): Promise<void> {
    const attemptedAt = this.#getTime();
    let delayMs = REFRESH_INTERVAL_MS;
    try {
      const { users } = await callSlack(this.#dependencies, (slack) => slack.usergroups.users.list({ usergroup }));
      this.#entries.set(usergroup, { members: new Set(users), loadedAt: attemptedAt });
    } catch (thrown) {
      const { code, isFinal, retryAfterSeconds } = thrown as DeliveryError;
      this.#dependencies.log.warn({ err: thrown, usergroup }, "a Slack user group could not be read");
      if (code === "no_such_subteam") this.#entries.set(usergroup, { members: new Set(), loadedAt: attemptedAt });
      if (!isFinal) {
        // A rate limit or an outage applies to every group.
        this.#pausedUntil = this.#getTime() + (retryAfterSeconds ? retryAfterSeconds * 1000 : RETRY_INTERVAL_MS);
        delayMs = 0;
      }
    }
    this.#nextAttempts.set(usergroup, { attemptedAt, delayMs });
  }
}
