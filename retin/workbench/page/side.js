// The side panel of each job.
import { button, form, h, percent, plural } from "./dom.js";
import { answer, colourOf } from "./answers.js";
import { grid } from "./cards.js";
import { upload } from "./link.js";

function cutSlider(app, text) {
  const oninput = (event) => {
    app.cut = event.target.value / 100;
    app.draw();
  };
  const onchange = (event) => app.ask("set_cut", { cut: event.target.value / 100 });
  const cut = app.cut ?? app.view.cut;
  return h(
    "label.slider",
    {},
    h("span", {}, text),
    h("input", {
      type: "range",
      min: 0,
      max: 99,
      value: Math.round(100 * cut),
      "aria-label": "Cut",
      oninput,
      onchange,
    }),
    h("output", {}, percent(cut)),
  );
}

function estimate(app) {
  const words = { precision: "are right", recall: "are found", accuracy: "are right" };
  const figures = (app.afterthoughts.estimate ?? []).map(([name, value, low, high]) =>
    h(
      "div",
      { title: `The estimated ${name}, with its 90% interval` },
      `${percent(value)} ${words[name]} `,
      h("span.faint", {}, `(${Math.round(100 * low)}–${percent(high)})`),
    ),
  );
  return h(
    "div.estimate",
    {},
    h("div.grow", {}, figures),
    button("Check", () => app.ask("check"), { title: "Answer ten random pictures, to narrow this" }),
  );
}

// What a class's row or its number key does.
export function useClass(app, name, keys, hold) {
  if (app.view.job === "sort")
    return keys.length ? answer(app, keys, name, hold) : app.ask("show", { tab: `class ${name ?? ""}` });
  app.chosenClass = name;
  if (app.view.job === "count" && app.stage.boxes.chosenObject?.state !== "complete") app.stage.boxes.confirm(name);
  if (app.tool === "eraser") app.tool = "brush";
  app.draw();
}

function classList(app) {
  const { view } = app,
    keys = () => (view.viewer ? [view.viewer.key] : [...app.selected]);
  const row = ({ name, tally, is_used }, digit) =>
    h(
      "div.class",
      { key: `class ${name}` },
      button(
        [
          h("kbd", { style: `--colour: ${colourOf(app, name)}` }, digit),
          h("span.grow.name", {}, name ?? "None of these"),
          h("span.faint", {}, tally),
        ],
        () => useClass(app, name, keys(), Boolean(view.viewer)),
        {
          title: name,
          "aria-pressed": view.job === "sort" ? view.tab === `class ${name ?? ""}` : name === app.activeClass,
        },
      ),
      !is_used &&
        button(
          "✕",
          () => app.ask("remove_class", { name }),
          { "aria-label": `Remove ${name}`, tabindex: -1 },
          ".small",
        ),
    );
  const add = async ({ name }, element) => {
    element.reset();
    if ((await app.ask("add_class", { name })).error) return;
    app.chosenClass = name.trim();
    if (view.job === "sort" && keys().length) useClass(app, name.trim(), keys(), false);
  };
  return [
    h("h2", {}, "Classes"),
    h(
      "div.classes",
      {},
      view.classes.map((one, place) => row(one, place < 9 ? place + 1 : "")),
      view.job === "sort" && row({ name: null, tally: view.none, is_used: true }, 0),
    ),
    form(
      add,
      h("input.grow", { name: "name", placeholder: "New class", "aria-label": "New class", required: true }),
      h("button", {}, "Add"),
    ),
  ];
}

function finding(app) {
  const { view } = app,
    field = (name, value, placeholder) =>
      h("input.grow", {
        key: name + view.epoch,
        name,
        value,
        placeholder,
        type: "search",
        "aria-label": placeholder,
        disabled: Boolean(view.without_words),
      });
  const onchange = (event) => {
    upload(app, [...event.target.files]);
    event.target.value = "";
  };
  const chooser = button("Upload", (event) => event.target.nextElementSibling.click(), {
    title: "Add a picture of your own as an example",
  });
  return [
    view.without_words
      ? h(
          "div.row",
          {},
          button(
            "Search by words…",
            () => app.tell(`${view.without_words[0].toUpperCase()}${view.without_words.slice(1)}`, false, true),
            {},
            ".grow.dormant",
          ),
          chooser,
          h("input", { type: "file", multiple: true, hidden: true, onchange }),
        )
      : form(
          (words) => app.ask("describe", words),
          h("div.row", {}, field("text", view.words, "Describe it"), h("button.main", {}, "Search")),
          h(
            "div.row",
            {},
            field("avoid", view.avoid, "But not"),
            chooser,
            h("input", { type: "file", multiple: true, hidden: true, onchange }),
          ),
        ),
    view.matches === null
      ? h(
          "p.lead",
          {},
          "Say ",
          h("b", {}, "Yes"),
          " to a picture like the ones you want",
          view.without_words ? ", or upload one." : ", describe it, or upload one.",
        )
      : [
          h(
            "p.summary",
            {},
            h("strong", {}, plural(view.matches, "match", "matches")),
            h("span.faint", {}, ` from ${view.yes} yes, ${view.no} no`),
          ),
          estimate(app),
          cutSlider(app, "Cut"),
          h(
            "div.row",
            {},
            h("h2.grow", {}, view.is_checking ? "Random checks: answer all" : "Are these what you want?"),
            !view.is_checking && button("Skip", () => app.ask("skip_rest"), { title: "Ask about others" }, ".link"),
          ),
          grid(app, "questions", view.questions),
        ],
  ];
}

function sorting(app) {
  const { view } = app,
    onchange = (event) => app.ask("use_names", { on: event.target.checked });
  return [
    view.is_started
      ? [
          h(
            "p.summary",
            {},
            h("strong", {}, plural(view.classes.length, "class", "classes")),
            h("span.faint", {}, ` from ${plural(view.answers, "answer")}`),
          ),
          estimate(app),
          cutSlider(app, "Leave out below"),
        ]
      : h("p.lead", {}, "Select some pictures, and name their class. From two classes on, every picture gets one."),
    classList(app),
    !view.without_words &&
      h(
        "label.row",
        {},
        h("input", { type: "checkbox", checked: view.uses_names, disabled: view.classes.length < 2, onchange }),
        "The names describe the pictures",
      ),
    h(
      "p.faint",
      {},
      "A class's row or number key gives it to the selected pictures. With none selected, its row shows its pictures.",
    ),
  ];
}

function counting(app) {
  const { view } = app;
  return [
    view.objects === null
      ? h("p.lead", {}, "Open a picture, and draw a box around each of a few objects.")
      : [
          h(
            "p.summary",
            {},
            h("strong", {}, plural(view.objects, "object")),
            h("span.faint", {}, ` in ${plural(view.pictures, "picture")}`),
          ),
          cutSlider(app, "Cut"),
        ],
    classList(app),
    h(
      "p.faint",
      {},
      "Thick boxes are yours, and thin ones were found. Draw what was missed, and reject what is wrong.",
    ),
  ];
}

function painting(app) {
  const { view } = app,
    areas = (view.viewer && app.afterthoughts.areas) || [];
  return [
    view.is_started
      ? h("p.summary", {}, h("strong", {}, plural(view.strokes, "stroke")))
      : h("p.lead", {}, "Open a picture, and paint a few strokes of each class, the background among them."),
    classList(app),
    areas.length > 0 && [
      h("h2", {}, "In this picture"),
      h(
        "table.areas",
        {},
        areas.map(([name, text]) => h("tr", { key: name }, h("td", {}, name), h("td", {}, text))),
      ),
    ],
  ];
}

function reviewing(app) {
  const { view } = app,
    [one, many, text] = {
      duplicates: ["spare copy", "spare copies", "Each group is one picture. The file to keep is the best of them."],
      unusual: ["unusual picture", "unusual pictures", "The pictures least like the rest come first."],
      doubtful: [
        "doubtful label",
        "doubtful labels",
        "Sub-folders are taken as classes. Pictures that look like another class come first.",
      ],
    }[view.tab];
  const move = async ({ folder }) =>
    (await app.ask("move_away", { keys: [...app.selected], folder })).error || app.selected.clear();
  return [
    h("p.summary", {}, h("strong", {}, plural(view.suggested, one, many))),
    h("p.faint", {}, text),
    button(`Select the ${many}`, () => app.selectBy("suggested"), { disabled: !view.suggested }),
    h("h2", {}, "Move the selected files"),
    form(
      move,
      h("input.grow", { name: "folder", placeholder: "Folder", "aria-label": "Folder to move into", required: true }),
      h("button", { disabled: !app.selected.size }, "Move"),
    ),
    h("p.faint", {}, "Nothing is deleted or overwritten, and Undo brings the files back."),
  ];
}

export function side(app) {
  return h(
    "aside",
    { key: app.view.job },
    { find: finding, sort: sorting, count: counting, paint: painting, review: reviewing }[app.view.job](app),
  );
}
