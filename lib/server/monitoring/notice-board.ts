import type { ReplyOf } from "@/lib/protocol";
import type { Store } from "@/lib/store";

type Notice = ReplyOf<"postNotice">;

/** The admins' notice to all users. It is kept in memory too, since every reply to the CLI carries it. */
export class NoticeBoard {
  private constructor(
    private readonly store: Store,
    private posted: Notice | undefined,
  ) {}

  static async open(store: Store): Promise<NoticeBoard> {
    const stored = (await store.findPortalRecord("notice")) as { notice?: Notice } | undefined;
    return new NoticeBoard(store, stored?.notice);
  }

  get current(): Notice | undefined {
    return this.posted && Date.parse(this.posted.endsAt) > Date.now() ? this.posted : undefined;
  }

  async replace(notice: Notice | undefined): Promise<void> {
    await this.store.savePortalRecord("notice", { notice });
    this.posted = notice;
  }
}
