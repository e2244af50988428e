import { AttributeTable } from "./attribute-table";
import type { Offer } from "./offer";

const REMEMBERED_CHANGES = 4_096;
/** Pilots' machines come and go under new names, so the slots of those that have long been closed are taken over. */
const MOST_CLOSED = 20_000;

/** The machines that take work. Each has a numbered slot, so that what is known of them can lie in arrays. */
export class OpenOffers {
  /** Rises whenever a machine may have more to give than before. */
  openings = 0;
  /** The count of openings at which all refusals that may pass were last forgotten. */
  reconsideredAt = 0;
  /** Rises with every change to an open machine. */
  version = 0;
  /** By slot: the version of the machine's last change, or 0 if it is closed. */
  readonly changedAt: number[] = [];
  /** By slot: the version at which the machine came. */
  readonly joinedAt: number[] = [];
  /** By slot. */
  readonly isReserved: boolean[] = [];
  readonly table = new AttributeTable();
  /** A machine that is closed keeps its slot, since it will mostly be back with the same ad. */
  private readonly offers: (Offer | undefined)[] = [];
  /** By slot: the serial number of the offer whose ad the table has. */
  private readonly entered: number[] = [];
  /** By name, those that have been closed for longest first. */
  private readonly closedSlots = new Map<string, number>();
  /** The slot of each recent change, by its version, in a ring. */
  private readonly changes = new Int32Array(REMEMBERED_CHANGES);
  /** The slots of all the open machines, which each new shape asks for. It is dropped when one comes or goes. */
  private all: number[] | undefined;

  get size(): number {
    return this.offers.length - this.closedSlots.size;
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
      offer.slot = this.slotFor(offer.name);
      this.all = undefined;
      this.joinedAt[offer.slot] = this.version + 1;
      this.offers[offer.slot] = offer;
      offer.serial ??= this.openings;
      if (this.entered[offer.slot] !== offer.serial) this.table.enter(offer, this.offers.length);
      this.entered[offer.slot] = offer.serial;
    }
    this.noteChange(offer);
  }

  private slotFor(name: string): number {
    const [oldest = name] = this.closedSlots.size > MOST_CLOSED ? this.closedSlots.keys() : [];
    const owner = this.closedSlots.has(name) ? name : oldest;
    const slot = this.closedSlots.get(owner) ?? this.offers.length;
    this.closedSlots.delete(owner);
    return slot;
  }

  get slotCount(): number {
    return this.offers.length;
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
    this.all = undefined;
    this.changedAt[offer.slot] = 0;
    this.closedSlots.set(offer.name, offer.slot);
    offer.slot = -1;
  }

  reconsider(): void {
    this.reconsideredAt = ++this.openings;
  }

  /** The slots of the machines that have come or changed since that version. */
  since(version: number): number[] {
    if (version === 0) return (this.all ??= this.scanSince(0)).slice();
    if (this.version - version >= Math.min(REMEMBERED_CHANGES, this.offers.length)) return this.scanSince(version);
    const slots: number[] = [];
    for (let next = version + 1; next <= this.version; next++) {
      const slot = this.changes[next % REMEMBERED_CHANGES] ?? 0;
      if (this.changedAt[slot] === next) slots.push(slot);
    }
    return slots;
  }

  private scanSince(version: number): number[] {
    const slots: number[] = [];
    for (let slot = 0; slot < this.offers.length; slot++) if ((this.changedAt[slot] ?? 0) > version) slots.push(slot);
    return slots;
  }
}
