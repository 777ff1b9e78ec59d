// SPDX-License-Identifier: MIT
// Zoom and search for a flame graph. Names are only ever handled as text.
"use strict";

const SLACK = 0.002; // positions are rounded
const NARROWEST_LABEL = 22;

const byId = (id) => document.getElementById(id);
const frames = Array.from(document.querySelectorAll(".frame"), (node) => ({
	node,
	label: node.querySelector("text"),
	x: Number(node.getAttribute("x")),
	y: Number(node.getAttribute("y")),
	width: Number(node.getAttribute("width")),
}));
const root = frames[0];

function place(frame, x, width) {
	frame.node.setAttribute("x", x);
	frame.node.setAttribute("width", width);
	frame.label.setAttribute("visibility", width < NARROWEST_LABEL ? "hidden" : "inherit");
}

function spans(outer, inner) {
	return inner.x >= outer.x - SLACK && inner.x + inner.width <= outer.x + outer.width + SLACK;
}

function zoom(target) {
	const scale = root.width / target.width;

	for (const frame of frames) {
		const isCaller = frame.y > target.y && spans(frame, target);
		const isInside = frame.y <= target.y && spans(target, frame);

		frame.node.style.display = isCaller || isInside ? "" : "none";
		frame.node.classList.toggle("below", isCaller);
		if (isCaller)
			place(frame, root.x, root.width);
		else if (isInside)
			place(frame, root.x + (frame.x - target.x) * scale, frame.width * scale);
	}
	byId("reset").textContent = target === root ? "" : "Reset zoom (Esc)";
}

// A frame comes after its caller, so one that lies within the last match is not counted again.
function search(text) {
	let share = 0;
	let end = 0;

	for (const frame of frames) {
		const found = text !== "" && frame.label.textContent.toLowerCase().includes(text.toLowerCase());

		frame.node.classList.toggle("found", found);
		if (found && frame.x >= end - SLACK) {
			share += frame.width / root.width;
			end = frame.x + frame.width;
		}
	}
	byId("search").textContent = text ? `${text.slice(0, 30)}: ${(100 * share).toFixed(1)}%` : "Search (/)";
}

function ask() {
	search((prompt("Find the functions whose names have:") ?? "").trim());
}

function reset() {
	zoom(root);
	search("");
}

if (root) {
	for (const frame of frames) {
		frame.node.addEventListener("click", () => zoom(frame));
		frame.node.addEventListener("mouseover", () => {
			byId("status").textContent = frame.node.querySelector("title").textContent;
		});
	}
	byId("reset").addEventListener("click", () => zoom(root));
	byId("search").addEventListener("click", ask);
	window.addEventListener("keydown", (event) => {
		if (event.key === "Escape") {
			reset();
		} else if (event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey))) {
			event.preventDefault();
			ask();
		}
	});
	reset();
}
