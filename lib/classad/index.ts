export { accepts, type AdTexts, ClassAd, evaluate, isExpression, rankOf, symmetricMatch } from "./ad";
export {
  binaryColumn,
  type Column,
  columnTypeOf,
  conditionalColumn,
  constantColumn,
  numberInColumn,
  unaryColumn,
  worksOnColumns,
} from "./columns";
export { compile, sizeOf } from "./compile";
export type { Context } from "./evaluation";
export { problemsIn } from "./functions";
export { softwareParts } from "./functions/software";
export { adToJson, evaluateToJson, printTypedJson, type TypedJson } from "./json";
export { CLASSAD_LIMITS } from "./limits";
export { isAttributeName, parseExpr } from "./parse";
export { printExpr, printScalar, quoteString } from "./print";
export { conjuncts, type References, references } from "./references";
export type { Compiled } from "./scope";
export { childrenOf, ClassAdSyntaxError, type Expr, withoutBrackets } from "./syntax";
export { ERROR, isTrue, type Scalar, toNumber, type Value } from "./value";
export { allowWork, spendWork, TooMuchWork, WorkBudget, workDone } from "./work";
export { joinWords, splitOldEnvironment, splitWords } from "./words";
export { MONTHS, WEEKDAYS } from "./calendar-names";
