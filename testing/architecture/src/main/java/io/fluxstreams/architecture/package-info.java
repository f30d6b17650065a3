/** The rules for the layout of the code. They are all tests, in a module that sees every other. */
@NullMarked
package io.fluxstreams.architecture;

import org.jspecify.annotations.NullMarked;
