/** On replies to an API token that will soon stop working. Its value is a message for the token's user. */
export const REMINDER_HEADER = "gleaner-reminder";

/** On replies to an API token while the admins have a notice for all users. Its value is the text, as UTF-8 in base64. */
export const NOTICE_HEADER = "gleaner-notice";
