document.querySelector("form").addEventListener("submit", (event) => {
  event.preventDefault();
  location.assign(`${document.querySelector("input").value.match(/\/p\/[0-9a-f]+/)[0]}/`);
});

document.querySelector(".reason").hidden = location.pathname === "/";
