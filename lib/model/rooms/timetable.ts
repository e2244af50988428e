// What an admin says of when a room is in use.

import type { Instant } from "../jobs/ids";
import type { Closure } from "./closures";
import type { Period } from "./policy";

export interface Span {
  from: Instant;
  to: Instant;
}

export interface Classes {
  /** Every week, in the room's time zone. */
  weekly: Period[];
  /** In order, and apart from each other. */
  dated: Span[];
}

/** A calendar that the portal reads again every hour. It replaces the dated classes. */
export interface Feed {
  url: string;
  /** Only the events at this location, if the calendar is of several rooms. */
  location: string | null;
  /** Why the last reading failed. The classes are then those of the one before. */
  fault: string | null;
}

/** The fault of a feed that was made from a pool's file, which holds no address. Its `url` is empty. */
export const NO_FEED_ADDRESS = "The feed has yet to be given its address.";

export interface Timetable extends Classes {
  /** Null if the room is always open. */
  openingHours: Period[] | null;
  /** Minutes past midnight at which its PCs restart every day. */
  rebootMinute: number | null;
  feed: Feed | null;
  /** In order, and apart from each other. One is dropped when it is over. */
  closures: Closure[];
}

export const NO_TIMETABLE: Timetable = {
  weekly: [],
  dated: [],
  openingHours: null,
  rebootMinute: null,
  feed: null,
  closures: [],
};
