// Finds rows in tables that are in order of frame. All that the page knows of a moment comes from these searches.

/** @template T @param {() => T} make @returns {() => T} */
function once(make) {
  const made = remembered(make);
  return () => made(0);
}

/** @template T @param {(key: number) => T} make @returns {(key: number) => T} */
function remembered(make) {
  const made = new Map();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key);
  };
}

/**
 * The first of `from..to` at which `holds` fails, given that it holds before and fails after.
 * @param {number} from
 * @param {number} to
 * @param {(index: number) => boolean} holds
 */
function firstFailing(from, to, holds) {
  while (from < to) {
    const middle = (from + to) >>> 1;
    if (holds(middle)) from = middle + 1;
    else to = middle;
  }
  return from;
}

/**
 * How many of some ascending numbers are at most `limit`.
 * @param {ArrayLike<number>} ascending
 * @param {number} limit
 */
function countUpTo(ascending, limit) {
  return firstFailing(0, ascending.length, (index) => ascending[index] <= limit);
}

/**
 * The least of some ascending numbers that is above `limit`.
 * @param {ArrayLike<number>} ascending
 * @param {number} limit
 */
function nextAbove(ascending, limit) {
  return ascending[countUpTo(ascending, limit)] ?? Infinity;
}

/**
 * The rows of one frame.
 * @param {Numbers} frames
 * @param {number} frame
 * @param {number} most
 */
function rowsAt(frames, frame, most) {
  const first = countUpTo(frames, frame - 1);
  return Array.from({ length: Math.min(most, countUpTo(frames, frame) - first) }, (_, index) => first + index);
}

/** The rows of a table that are about one subject, and their frames. */
class Story {
  /** @param {Int32Array} rows @param {Int32Array} frames */
  constructor(rows, frames) {
    this.rows = rows;
    this.frames = frames;
  }

  /**
   * The last row that is not after a frame, or -1.
   * @param {number} frame
   */
  rowAt(frame) {
    return this.rows[countUpTo(this.frames, frame) - 1] ?? -1;
  }
}

/**
 * Parts a table by subject, with one counting sort when it is first needed.
 * @param {Numbers} subjects a negative one is none
 * @param {number} count of subjects
 * @param {Numbers} [frameOf] without it, each row is a frame
 */
function storiesBy(subjects, count, frameOf) {
  const sorted = once(() => {
    const starts = new Int32Array(count + 1);
    for (let row = 0; row < subjects.length; row++) if (subjects[row] >= 0) starts[subjects[row] + 1]++;
    for (let subject = 0; subject < count; subject++) starts[subject + 1] += starts[subject];
    const next = starts.slice();
    const rows = new Int32Array(starts[count]);
    for (let row = 0; row < subjects.length; row++) if (subjects[row] >= 0) rows[next[subjects[row]]++] = row;
    const frames = frameOf ? rows.slice() : rows;
    if (frameOf) for (let index = 0; index < rows.length; index++) frames[index] = frameOf[rows[index]];
    return { starts, rows, frames };
  });
  return remembered((subject) => {
    const { starts, rows, frames } = sorted();
    const [from, to] = [starts[subject], starts[subject + 1]];
    return new Story(rows.subarray(from, to), frames.subarray(from, to));
  });
}

const NEVER = 2 ** 31 - 1;

/** Rows that last from their frame until another: the stays of tokens, and the phases of firings. */
class Stretches {
  /** @param {Story} story @param {Numbers} endOf by row; -1 if the window ends first */
  constructor(story, endOf) {
    this.story = story;
    this.ends = story.rows.slice();
    /** The latest end so far. It never falls, so the first row that still lasts can be searched for. */
    this.reach = story.rows.slice();
    let ascending = true;
    for (let index = 0, reach = 0; index < this.ends.length; index++) {
      const end = endOf[story.rows[index]] < 0 ? NEVER : endOf[story.rows[index]];
      ascending &&= end >= reach;
      this.ends[index] = end;
      this.reach[index] = reach = Math.max(reach, end);
    }
    this.sortedEnds = once(() => (ascending ? this.ends : this.ends.toSorted()));
  }

  /** @param {number} frame */
  countAt(frame) {
    return countUpTo(this.story.frames, frame) - countUpTo(this.sortedEnds(), frame);
  }

  /**
   * The rows that last at a frame, oldest first.
   * @param {number} frame
   * @param {number} most
   */
  at(frame, most) {
    const rows = [];
    const begun = countUpTo(this.story.frames, frame);
    for (let index = countUpTo(this.reach, frame); index < begun && rows.length < most; index++) {
      if (this.ends[index] > frame) rows.push(this.story.rows[index]);
    }
    return rows;
  }
}
