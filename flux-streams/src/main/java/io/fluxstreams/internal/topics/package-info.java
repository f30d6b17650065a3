/**
 * Manages an application's topics and offsets with the admin client. A {@code Manifest} topic records which topics the
 * application owns. At startup {@code TopicSetup} takes a {@code ClusterSnapshot}, has {@code CompatibilityCheck}
 * compare it with the plan, and only then creates what is missing. {@code ApplicationReset} works the same way: it
 * finds every reason to refuse before it changes anything. Methods block unless they say otherwise. Not API.
 */
@NullMarked
package io.fluxstreams.internal.topics;

import org.jspecify.annotations.NullMarked;
