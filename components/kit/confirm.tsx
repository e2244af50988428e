import * as Dialog from "@radix-ui/react-alert-dialog";
import type { ReactNode } from "react";
import { buttonClass } from "./button";
import { DIALOG } from "./dialog-frame";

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
        <Dialog.Overlay className={DIALOG.overlay} />
        <Dialog.Content className={DIALOG.content}>
          <Dialog.Title className={DIALOG.title}>{question}</Dialog.Title>
          <Dialog.Description className={DIALOG.description}>{consequence}</Dialog.Description>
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
