/**
 * The shell: a client of the server's REST API, for a person at a terminal and for scripts.
 *
 * <p>One thread reads statements, sends them and shows their results. Whatever comes from the server is data, and is
 * escaped before it reaches a terminal or a spreadsheet.
 */
@NullMarked
package io.fluxstreams.sql.server.internal.shell;

import org.jspecify.annotations.NullMarked;
