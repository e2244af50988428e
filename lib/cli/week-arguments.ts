import { InvalidArgumentError } from "commander";
import { daysOfWeekIn, hoursIn, isRefusal, minuteOfDayIn, periodsIn } from "@/lib/model";

/** Commander then names the option in its message. */
const asArgument =
  <Value>(read: (text: string) => Value) =>
  (text: string): Value => {
    try {
      return read(text);
    } catch (error) {
      throw isRefusal(error) ? new InvalidArgumentError(error.message) : error;
    }
  };

export const hours = asArgument(hoursIn);
export const days = asArgument(daysOfWeekIn);
export const periods = asArgument(periodsIn);
export const minuteOfDay = asArgument(minuteOfDayIn);
