/** What the tests of every module share. Having it on the test class path turns on BlockHound and quiets the logs. */
@NullMarked
package io.fluxstreams.testsupport;

import org.jspecify.annotations.NullMarked;
