import { expect, test } from "vitest";
import { ClassAd, parseExpr } from "@/lib/classad";
import { Offer } from "./offer";
import { OpenOffers } from "./open-offers";
import { Shape } from "./shape";
import { Shortlist } from "./shortlist";
import { Terms } from "./terms";
import { WorkBudgets } from "./work-budgets";

const free = { cpus: 1, memoryMiB: 1, diskKiB: 1, gpus: 0 };
const REQUESTS = { requestcpus: "1", requestmemory: "1", requestdisk: "1", requestgpus: "0" };

test.each([
  ["allow the best ranked", "KFlops < 500", 0],
  ["rule out the best ranked", "KFlops >= 300", 300],
])(
  "machines are taken in the order of their ranks, to the last, when the requirements %s",
  (_, requirements, first) => {
    const open = new OpenOffers();
    for (let number = 0; number < 800; number++) {
      const speed = `${(number * 37) % 800}`;
      open.add(new Offer(speed, ClassAd.fromTexts({ KFlops: speed, Requirements: "true" }), { free }, undefined));
    }
    const texts = Object.entries({ ...REQUESTS, requirements, rank: "-KFlops" });
    const attributes = new Map(texts.map(([key, text]) => [key, parseExpr(text)]));
    const shape = new Shape({ key: "", owner: "amara", attributes, avoided: [] }, new Terms(open), new WorkBudgets());
    const shortlist = new Shortlist(shape, open);
    const search = { context: { nowSeconds: 0 }, work: 0 };
    const taken = [];
    for (let fit; (fit = shortlist.best(search, 1)); open.delete(fit.offer)) taken.push(Number(fit.offer.name));
    expect(taken).toEqual(Array.from({ length: 500 }, (_, at) => first + at));
  },
);
