const STYLE = `
  body { font: 1.1rem/1.5 system-ui, sans-serif; max-width: 34rem; margin: 3rem auto; color: #222 }
  ul { padding: 0 }
  li { display: flex; justify-content: space-between; padding: .6rem 0; border-top: 1px solid #ddd }
  input, button { font: inherit; padding: .2rem .7rem }`;

const escape = (text) => text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

const row = (book) => `<li><span>${escape(book.title)}</span></li>`;

export function page(books) {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Bookshelf</title>
<style>${STYLE}</style>
<h1>Bookshelf</h1>
<ul>${books.map(row).join("")}</ul>
<form method="post" action="/books">
  <label>Title <input name="title" required></label>
  <button>Add book</button>
</form>
</html>`;
}
