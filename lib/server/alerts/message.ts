import { hostname } from "node:os";
import { countOf, type Instant } from "@/lib/model";
import type { Trouble } from "./troubles";

export interface Message {
  subject: string;
  paragraphs: string[];
  /** Empty in a test. */
  troubles: (Trouble & { since: Instant })[];
}

/** A chat takes only so much text, and a campus that loses its network loses every room at once. */
const MOST_DESCRIBED = 20;

const sender = (): string => `Gleaner on ${hostname()}`;

export function messageAbout(troubles: Message["troubles"]): Message {
  const [first, second] = troubles;
  const headline = first && !second ? first.cause.replace(/\.( .*)?$/s, "") : countOf(troubles.length, "new trouble");
  const more = troubles.length - MOST_DESCRIBED;
  return {
    subject: `${sender()}: ${headline}`,
    paragraphs: [
      ...troubles.slice(0, MOST_DESCRIBED).map(({ cause, action }) => `${cause} ${action}`),
      ...(more > 0 ? [`The portal's Alerts page has ${more} more.`] : []),
    ],
    troubles,
  };
}

export const testMessage = (admin: string): Message => ({
  subject: `${sender()}: This is a test`,
  paragraphs: [`${admin} has sent this test. If the pool is in trouble, you will be told here, once for each cause.`],
  troubles: [],
});
