import type { LucideIcon } from "lucide-preact";
import { useRef } from "preact/hooks";
import { Button } from "./Button";

interface Props {
  icon: LucideIcon;
  accept?: string;
  children: string;
  onFiles(files: File[]): void;
}

export function FileButton({ icon, accept, children, onFiles }: Props) {
  const input = useRef<HTMLInputElement>(null);
  function take({ currentTarget }: { currentTarget: HTMLInputElement }) {
    onFiles([...(currentTarget.files ?? [])]);
    currentTarget.value = ""; // so that the same file can be chosen again
  }
  return (
    <>
      <input type="file" multiple hidden accept={accept} ref={input} onChange={take} />
      <Button icon={icon} class="primary" onClick={() => input.current?.click()}>
        {children}
      </Button>
    </>
  );
}
