/* In a folder with net.cfg and input: writes random net.weights, and each output as NAME.bin.
 * An output starts with its rank and its shape. */

#include <float.h>
#include <math.h>

#include "blas.h"
#include "network.h"
#include "parser.h"

#define WORKSPACE_BYTES (1 << 30)

static void fill(float *numbers, int count, float low, float high) {
    for (int i = 0; numbers && i < count; ++i) numbers[i] = low + (high - low) * drand48();
}

/* The weights are scaled to the layer's input, so that the signal neither fades nor explodes in a deep network. */
static void randomise(layer l, float *input) {
    if (l.type == SHORTCUT) fill(l.weights, l.nweights, -0.5, 1.5);
    if (l.share_layer || (l.type != CONVOLUTIONAL && l.type != CONNECTED && l.type != BATCHNORM)) return;
    int count = l.type == CONNECTED ? l.inputs * l.outputs : l.nweights;
    float limit = sqrt(3.0 * l.out_c / count * l.inputs) / (mag_array(input, l.inputs) + 1e-3);
    fill(l.weights, count, -limit, limit);
    fill(l.biases, l.out_c, -0.5, 0.5);
    fill(l.scales, l.out_c, 0.5, 1);
    fill(l.rolling_mean, l.out_c, -0.5, 0.5);
    fill(l.rolling_variance, l.out_c, 0.5, 2);
}

/* For images of different sizes: the original Darknet's shortcut, which this one still holds but no longer calls. */
static void forward_subsampling_shortcut(layer l, network_state state) {
    layer from = state.net.layers[l.index];
    copy_cpu(l.outputs, state.input, 1, l.output, 1);
    shortcut_cpu(1, from.out_w, from.out_h, from.out_c, from.output, l.w, l.h, l.c, l.output);
    activate_array(l.output, l.outputs, l.activation);
}

static network parsed(void) {
    network net = parse_network_cfg_custom("net.cfg", 1, 1);
    net.workspace = malloc(WORKSPACE_BYTES); /* its own leaves no room for the blur of antialiasing */
    for (layer *l = net.layers; l < net.layers + net.n; ++l) {
        if (l->outputs < 1) exit(1);
        if (l->type == SHORTCUT && net.layers[l->index].out_w != l->w) l->forward = forward_subsampling_shortcut;
    }
    return net;
}

static FILE *start_output(const char *pattern, int index, int rank, int *shape) {
    char name[64];
    snprintf(name, sizeof name, pattern, index);
    FILE *file = fopen(name, "wb");
    fwrite(&rank, sizeof rank, 1, file);
    fwrite(shape, sizeof *shape, rank, file);
    return file;
}

static void write_boxes(layer l, int index, detection *boxes) {
    int count = l.w * l.h * l.n;
    const char *pattern = l.type == REGION ? "region_%d.bin" : "yolo_%d.bin";
    FILE *file = start_output(pattern, index, 3, (int[]){1, count, 5 + l.classes});
    for (int i = 0; i < count; ++i) {
        fwrite(&boxes[i].bbox, sizeof(box), 1, file);
        /* A region's boxes all state an objectness of 1. */
        fwrite(l.type == REGION ? l.output + i * (5 + l.classes) + 4 : &boxes[i].objectness, sizeof(float), 1, file);
        fwrite(boxes[i].prob, sizeof(float), l.classes, file);
    }
    fclose(file);
}

static int is_head(layer l) { return l.type == YOLO || l.type == GAUSSIAN_YOLO || l.type == REGION; }

int main(void) {
    network net = parsed();
    float *input = calloc(net.inputs, sizeof(float));
    if (fread(input, sizeof(float), net.inputs, fopen("input", "rb")) != net.inputs) return 1;
    network_state state = {.net = net, .input = input, .workspace = net.workspace};
    for (layer *l = net.layers; l < net.layers + net.n; state.input = l++->output) {
        randomise(*l, state.input);
        l->forward(*l, state);
    }
    save_weights(net, "net.weights");

    net = parsed();
    load_weights(&net, "net.weights");
    fuse_conv_batchnorm(net);
    network_predict(net, input);
    detection *boxes = get_network_boxes(&net, 1, 1, -FLT_MAX, 0, NULL, 1, NULL, 0);
    for (int i = 0; i < net.n; ++i) {
        if (!is_head(net.layers[i])) continue;
        write_boxes(net.layers[i], i, boxes);
        boxes += net.layers[i].w * net.layers[i].h * net.layers[i].n;
    }
    layer *last = net.layers + net.n - 1;
    while (last->type == COST || last->type == CONTRASTIVE) --last;
    if (is_head(*last)) return 0;
    layer l = last->antialiasing ? *last->input_layer : *last;
    int *shape = l.type == SOFTMAX ? (int[]){1, l.c, l.h, l.w} : (int[]){1, l.out_c, l.out_h, l.out_w};
    fwrite(l.output, sizeof(float), l.outputs, start_output("output.bin", 0, 4, shape));
    return 0;
}
