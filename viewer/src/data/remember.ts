/** Asks again only when the question differs from the last one, or that one failed. */
export function remembering<Question extends unknown[], Answer>(
  ask: (...question: Question) => Promise<Answer>,
): (...question: Question) => Promise<Answer> {
  let last: { key: string; answer: Promise<Answer> } | undefined;
  return (...question) => {
    const key = JSON.stringify(question);
    if (last?.key !== key) {
      const answer = ask(...question);
      last = { key, answer };
      answer.catch(() => {
        if (last?.answer === answer) {
          last = undefined;
        }
      });
    }
    return last.answer;
  };
}
