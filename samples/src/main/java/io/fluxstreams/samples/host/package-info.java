/** What a command needs around its topology: flags, a directory, a broker and a clean exit. */
@NullMarked
package io.fluxstreams.samples.host;

import org.jspecify.annotations.NullMarked;
