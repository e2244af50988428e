import * as Dialog from "@radix-ui/react-alert-dialog";
import type { ReactNode } from "react";
import { buttonClass } from "./button";

interface Props {
  /** The button that asks. */
  children: ReactNode;
  question: string;
  consequence: string;
  action: string;
  onConfirm: () => void;
}

/** For what cannot be undone. */
export function Confirm({ children, question, consequence, action, onConfirm }: Props): ReactNode {
  return (
    <Dialog.Root>
      <Dialog.Trigger asChild>{children}</Dialog.Trigger>
      <Dialog.Portal>
        <Dialog.Overlay className="fixed inset-0 z-20 bg-shade" />
        <Dialog.Content className="fixed top-1/4 left-1/2 z-20 w-[min(26rem,92vw)] -translate-x-1/2 rounded-lg border border-line bg-surface p-5 shadow-xl">
          <Dialog.Title className="text-base font-semibold wrap-anywhere">{question}</Dialog.Title>
          <Dialog.Description className="mt-2 text-muted">{consequence}</Dialog.Description>
          <div className="mt-5 flex justify-end gap-2">
            <Dialog.Cancel className={buttonClass()}>Go back</Dialog.Cancel>
            <Dialog.Action className={buttonClass("danger")} onClick={onConfirm}>
              {action}
            </Dialog.Action>
          </div>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
