import type { OperationName } from "@/lib/protocol";
import type { Subscription } from "./subscription";

/** Of a core, for each operation. A forecast takes tens of milliseconds in a busy pool, and every batch's page has one. */
const SHARE = 0.007;
/** So that a few pages never wait for their turn. */
const MOST_SAVED_MS = 100;

interface Budget {
  leftMs: number;
  countedAt: number;
  isInUse: boolean;
}

/** Reads the replies that can wait. The more pages there are, the longer each waits, so that the cost has a bound. */
export class Pacer {
  private readonly budgets = new Map<OperationName, Budget>();

  /** Takes the subscriptions that are due, and reads as many as it can afford, those that have waited longest first. */
  readSome(due: Subscription[]): void {
    const inOrder = due.toSorted((one, other) => one.mayWaitUntil - other.mayWaitUntil);
    for (const name of new Set(due.map((each) => each.name))) {
      const budget = this.budgetOf(name);
      const own = inOrder.filter((each) => each.name === name);
      if (!budget.isInUse) void spend(budget, own);
    }
  }

  private budgetOf(name: OperationName): Budget {
    const now = performance.now();
    const budget = this.budgets.get(name) ?? { leftMs: MOST_SAVED_MS, countedAt: now, isInUse: false };
    budget.leftMs = Math.min(budget.leftMs + SHARE * (now - budget.countedAt), MOST_SAVED_MS);
    budget.countedAt = now;
    this.budgets.set(name, budget);
    return budget;
  }
}

async function spend(budget: Budget, subscriptions: Subscription[]): Promise<void> {
  budget.isInUse = true;
  for (const subscription of subscriptions) {
    if (budget.leftMs <= 0) break;
    const startedAt = performance.now();
    const before = process.cpuUsage();
    await subscription.refresh();
    // Each is too much by itself: a read may wait for a PC, and the process does other work meanwhile.
    const { user, system } = process.cpuUsage(before);
    budget.leftMs -= Math.min(performance.now() - startedAt, (user + system) / 1000);
  }
  budget.isInUse = false;
}
