"""The playground that trains in a web page. JavaScript does its work, so it needs no kernel."""
