import type { Offer } from "./offer";

const REMEMBERED_CHANGES = 4_096;

/** The machines that take work. Each has a numbered slot, so that what is known of them can lie in arrays. */
export class OpenOffers {
  /** Rises whenever a machine may have more to give than before. */
  openings = 0;
  /** The count of openings at which all refusals that may pass were last forgotten. */
  reconsideredAt = 0;
  /** Rises with every change to an open machine. */
  version = 0;
  /** By slot: the version of the machine's last change, or 0 if the slot is empty. */
  readonly changedAt: number[] = [];
  /** By slot: the version at which the machine came. */
  readonly joinedAt: number[] = [];
  /** By slot. Kept here since reading 10,000 machines themselves takes longer than ranking them. */
  readonly isReserved: boolean[] = [];
  private readonly offers: (Offer | undefined)[] = [];
  private readonly emptySlots: number[] = [];
  /** The slot of each recent change, by its version, in a ring. */
  private readonly changes = new Int32Array(REMEMBERED_CHANGES);

  get size(): number {
    return this.offers.length - this.emptySlots.length;
  }

  has(offer: Offer): boolean {
    return offer.slot >= 0;
  }

  at(slot: number): Offer {
    const offer = this.offers[slot];
    if (!offer) throw new Error(`No machine is open in slot ${slot}.`);
    return offer;
  }

  add(offer: Offer): void {
    this.openings++;
    if (!this.has(offer)) {
      offer.slot = this.emptySlots.pop() ?? this.offers.length;
      this.offers[offer.slot] = offer;
      this.joinedAt[offer.slot] = this.version + 1;
    }
    this.noteChange(offer);
  }

  /** Its place in the order of machines may be another. */
  noteChange(offer: Offer): void {
    if (!this.has(offer)) return;
    this.changedAt[offer.slot] = ++this.version;
    this.changes[this.version % REMEMBERED_CHANGES] = offer.slot;
    this.isReserved[offer.slot] = offer.reservation !== undefined;
  }

  delete(offer: Offer): void {
    if (!this.has(offer)) return;
    this.offers[offer.slot] = undefined;
    this.changedAt[offer.slot] = 0;
    this.emptySlots.push(offer.slot);
    offer.slot = -1;
  }

  reconsider(): void {
    this.reconsideredAt = ++this.openings;
  }

  /** The slots of the machines that have come or changed since that version. */
  since(version: number): number[] {
    const slots: number[] = [];
    if (this.version - version >= Math.min(REMEMBERED_CHANGES, this.offers.length)) {
      for (let slot = 0; slot < this.offers.length; slot++) if ((this.changedAt[slot] ?? 0) > version) slots.push(slot);
      return slots;
    }
    for (let next = version + 1; next <= this.version; next++) {
      const slot = this.changes[next % REMEMBERED_CHANGES] ?? 0;
      if (this.changedAt[slot] === next) slots.push(slot);
    }
    return slots;
  }
}
