// Simulated daily row counts with planted incidents.
const DAY_MS = 86_400_000;
export const DAY_COUNT = 560;
export const WARM_UP_DAYS = 56;

/** Returns a seeded generator of uniform numbers in (0, 1), by a linear congruence modulo 2^64. */
export function createRandom(seed) {
  let state = BigInt(seed) * 0x9e3779b97f4a7c15n;
  const uniform = () => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    return (Number(state >> 12n) + 0.5) / 2 ** 52;
  };
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  function poisson(mean) {
    if (mean > 200) return Math.round(mean + Math.sqrt(mean) * normal());
    let count = 0;
    for (let product = uniform(); product > Math.exp(-mean); product *= uniform()) count += 1;
    return count;
  }
  return { uniform, normal, poisson };
}

const getWeekdayFactor = (date) => [0.3, 1.15, 1.05, 1, 1, 0.9, 0.4][date.getUTCDay()];
const getRemainingDays = (date) =>
  new Date(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1, 0)).getUTCDate() - date.getUTCDate();
const isWeekend = (date) => date.getUTCDay() % 6 === 0;
const isLastBusinessDay = (date) => !isWeekend(date) && getRemainingDays(date) <= (date.getUTCDay() === 5 ? 2 : 0);

/** By name: the mean row count of a day, and the relative noise. */
export const TUNING_CALENDARS = {
  flat: [() => 5000, 0.05],
  weekly: [(date) => 5000 * getWeekdayFactor(date), 0.05],
  growing: [(date, day) => 2000 * 1.004 ** day * getWeekdayFactor(date), 0.05],
  "month-end": [(date) => 5000 * getWeekdayFactor(date) * (getRemainingDays(date) < 2 ? 2.5 : 1), 0.05],
  "small counts": [() => 40, 0],
};

export const OTHER_CALENDARS = {
  "weekdays only": [(date) => (isWeekend(date) ? 0 : 800), 0.06],
  "last business day": [(date) => 3000 * getWeekdayFactor(date) * (isLastBusinessDay(date) ? 3 : 1), 0.04],
  "1st and 15th": [(date) => 1200 * ([1, 15].includes(date.getUTCDate()) ? 2 : 1), 0.05],
  seasonal: [(date, day) => 9000 * getWeekdayFactor(date) * (1 + 0.35 * Math.sin(day / 58)), 0.04],
  shrinking: [(_, day) => 20_000 - 25 * day, 0.08],
};

/** Returns `{time, count, isIncident}` for each day. An incident scales one to three days' counts. */
export function simulateCalendar([getMean, noise], seed) {
  const { uniform, normal, poisson } = createRandom(seed);
  const start = Date.UTC(2024, 0, 1 + Math.floor(365 * uniform()));
  let incident = { remainingDays: 0, factor: 1 };
  return Array.from({ length: DAY_COUNT }, (_, day) => {
    const time = start + day * DAY_MS;
    if (incident.remainingDays < -2 && day >= WARM_UP_DAYS && uniform() < 0.06) {
      const factor = [0, 0.3, 0.5, 0.6, 2, 3][Math.floor(6 * uniform())];
      incident = { remainingDays: 1 + Math.floor(3 * uniform() ** 2), factor };
    }
    const mean = getMean(new Date(time), day) * Math.exp(noise * normal());
    const isIncident = incident.remainingDays-- > 0 && mean > 0;
    return { time, count: poisson(mean * (isIncident ? incident.factor : 1)), isIncident };
  });
}
