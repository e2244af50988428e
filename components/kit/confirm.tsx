import * as Dialog from "@radix-ui/react-alert-dialog";
import type { ReactNode } from "react";
import { useApi } from "@/lib/client/hooks";
import type { RequestOf } from "@/lib/protocol";
import { buttonClass } from "./button";
import { DIALOG } from "./dialog-frame";
import { Loaded, Notice, Problem } from "./feedback";

interface Choice {
  action: string;
  onConfirm: () => void;
}

interface Props extends Choice {
  /** The button that asks. */
  children: ReactNode;
  question: string;
  consequence: string;
  /** With this, the dialog asks the portal what depends on the thing, and shows that before it offers the action. */
  about?: RequestOf<"getDependents">;
}

/** For what cannot be undone. */
export function Confirm({ children, question, consequence, about, ...choice }: Props): ReactNode {
  return (
    <Dialog.Root>
      <Dialog.Trigger asChild>{children}</Dialog.Trigger>
      <Dialog.Portal>
        <Dialog.Overlay className={DIALOG.overlay} />
        <Dialog.Content className={DIALOG.content}>
          <Dialog.Title className={DIALOG.title}>{question}</Dialog.Title>
          <Dialog.Description className={DIALOG.description}>{consequence}</Dialog.Description>
          {about ? <InformedChoice about={about} {...choice} /> : <Buttons {...choice} />}
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

function InformedChoice({ about, ...choice }: Choice & Required<Pick<Props, "about">>): ReactNode {
  const query = useApi("getDependents", about);
  return (
    <>
      <div className="mt-3 space-y-2">
        <Loaded query={query}>
          {({ obstacle, effects }) => {
            if (obstacle) return <Problem error={new Error(obstacle)} />;
            return effects.length > 0 ? <Notice>{effects.join("\n")}</Notice> : <p>Nothing else depends on it.</p>;
          }}
        </Loaded>
      </div>
      <Buttons {...choice} disabled={query.data?.obstacle !== null} />
    </>
  );
}

function Buttons({ action, onConfirm, disabled }: Choice & { disabled?: boolean }): ReactNode {
  return (
    <div className="mt-5 flex flex-wrap justify-end gap-2">
      <Dialog.Cancel className={buttonClass()}>Go back</Dialog.Cancel>
      <Dialog.Action className={buttonClass("danger")} disabled={disabled} onClick={onConfirm}>
        {action}
      </Dialog.Action>
    </div>
  );
}
