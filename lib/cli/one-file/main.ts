// All the users' commands, for those that have no bundle of their own in the file that the portal serves.

import { start } from "../start";
import { HIDDEN_COMMANDS, USER_COMMANDS } from "../user-commands";

void start({
  groups: { "Commands:": USER_COMMANDS },
  hidden: HIDDEN_COMMANDS,
  hintOnUnknown:
    "This copy has only the commands for users. The commands for admins are in Gleaner's package, on the portal's host.",
});
