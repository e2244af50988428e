// Installs every outside program that tests use. It needs root on Debian or Ubuntu.

import { installMissing, PROGRAMS } from "./programs.mjs";

installMissing(Object.keys(PROGRAMS));
