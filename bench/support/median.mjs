/** Of an even count, it returns the lower of the middle two. */
export const getMedian = (numbers) => numbers.toSorted((a, b) => a - b)[(numbers.length - 1) >> 1];
