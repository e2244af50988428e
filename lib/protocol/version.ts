// A named import, so that a bundle takes this one field and not the whole manifest.
import { version } from "@/package.json";

export const VERSION: string = version;
