// The owner's private page sends the browser here with the key in the fragment, which no request carries.

sessionStorage.setItem("key", location.hash.slice(1));
location.replace("/");
