// Answers about cards. Each shows at once, and is replaced by the kernel's own word when that arrives.

export function colourOf(app, name) {
  const colour = app.view.classes?.find((one) => one.name === name)?.colour ?? [140, 140, 140];
  return `rgb(${colour.join(" ")})`;
}

export function current(app, card) {
  return { ...card, ...app.expected.get(card.key) };
}

function expect(app, keys, change, action, args) {
  app.ask(action, { keys, ...args });
  app.isHolding ||= args.hold;
  for (const key of keys) app.expected.set(key, { ...change, number: app.link.number });
  app.selected.clear();
  app.draw();
}

export function clearAnswers(app, keys, hold) {
  expect(app, keys, { said: null, class: null }, "forget", { hold });
}

// `word` is yes or no in a search. In a sorting it is a class, or null for none of them.
export function answer(app, keys, word, hold) {
  if (app.view.job === "find") expect(app, keys, { said: word }, "answer", { word, hold });
  if (app.view.job === "sort")
    expect(app, keys, { said: word ? "class" : "none", class: word }, "answer", { name: word, hold });
  if (app.view.job === "count") expect(app, keys, { said: "none" }, "answer", { hold });
}

export function confirmGuesses(app, keys, hold) {
  const guessed = app.cards().filter((card) => keys.includes(card.key) && "guess" in card);
  expect(app, keys, {}, "confirm", { hold });
  for (const card of guessed)
    Object.assign(app.expected.get(card.key), { said: card.guess ? "class" : "none", class: card.guess });
  app.draw();
}

// The same answer again withdraws it.
export function toggle(app, card, word, hold) {
  if (current(app, card).said === word) clearAnswers(app, [card.key], hold);
  else answer(app, [card.key], word, hold);
}
